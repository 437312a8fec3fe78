apiVersion: v2
name: alertbed
description: A test bed that tells you whether an AI alert investigator can be trusted
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.25.0-0"
keywords: [alertmanager, evaluation, llm, sre]
