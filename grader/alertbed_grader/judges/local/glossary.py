"""Puts the field's jargon into plain English, which is all that an entailment model has learnt.

Reports and statements are rewritten alike, so two spellings of one thing become the same words.
"""

import re

_TERMS = {
    # States and reasons that Kubernetes reports.
    r"(?:killed|terminated) by the (?:kernel(?:'s)? )?(?:OOM|out.of.memory).?killer": "OOMKilled",
    r"(?:OOM|out.of.memory).?killed|OOM'?e?d": "killed for exceeding its memory limit",
    r"(?:OOM|out.of.memory).?killer": "out-of-memory killer",
    r"OOM.?kill(s|ing)?": r"out-of-memory kill\1",
    r"OOM(?:s|ing)?": "out of memory",
    r"(?:in (?:an? )?)?(?:CrashLoopBackOff|crash.?loop(?:ing)?|restart loop)": "crashing and restarting repeatedly",
    r"crash.?loops": "crashes and restarts repeatedly",
    r"(?:in )?(?:ImagePullBackOff|ErrImagePull)": "unable to pull its image",
    r"(?:in )?CreateContainer(?:Config)?Error": "unable to start its container",
    r"FailedScheduling|unschedulable|(?-i:(?:stuck (?:in )?)Pending)": "pending and unable to be scheduled",
    r"FailedMount": "failure to mount the volume",
    r"DeadlineExceeded": "ran past its deadline",
    r"(?-i:NotReady)": "not ready",
    r"(Disk|Memory)Pressure": r"\1 pressure",
    r"(?:lacks?|has no|have no|(?:is |are )?missing) (?:an? |the )?(?:matching )?"
    r"tolerations? for(?: the)?(?: taint)?": "does not tolerate the taint",
    # Errors of the system and of protocols.
    r"ENOSPC|no space left on (?:the )?device": "the disk is full",
    r"ECONNREFUSED": "connection refused",
    r"EACCES|EPERM": "permission denied",
    r"EMFILE": "too many open files",
    r"NXDOMAIN|no such host": "the name does not resolve",
    r"segfault": "segmentation fault",
    # Abbreviations.
    r"PVC(s)?|PersistentVolumeClaim(s)?": r"volume claim\1\2",
    r"(?-i:PV)|PersistentVolume": "volume",
    r"(?-i:SA)": "service account",
    r"HPA|HorizontalPodAutoscaler": "autoscaler",
    r"PDB|PodDisruptionBudget": "disruption budget",
    r"netpol": "network policy",
    r"(Service|Storage|Network|Resource|liveness|readiness|startup|node|init)"
    r"(Account|Class|Policy|Quota|Probe|Selector|Affinity|Container)(s)?": r"\1 \2\3",
    r"config.?map(s)?": r"ConfigMap\1",
    r"(?:kube-)?api-?server": "API server",
    r"env(?:ironment)?.?var(?:iable)?(s)?": r"environment variable\1",
    r"env": "environment",
    r"svc": "Service",
    r"k8s": "Kubernetes",
    r"DB(s)?": r"database\1",
    r"postgres": "PostgreSQL",
    r"cert(s)?": r"certificate\1",
    r"SSL|x\.?509": "TLS",
    r"creds": "credentials",
    r"config(s)?": r"configuration\1",
    r"mem|RAM": "memory",
    r"(?-i:LB)": "load balancer",
    r"(?-i:GC)": "garbage collection",
    r"(?-i:JWT)(s)?": r"token\1",
    r"(?-i:FDs)": "file descriptors",
    r"lockfile": "lock file",
    r"vCPU(s)?|(?:CPU )?core(s)": r"CPU\1\2",
    # Amounts.
    r"(\d[\d.]*) ?([KMGT]i)B?": r"\1\2",
    r"(\d[\d.]*) ?(?:(M)ebibytes?|(G)ibibytes?)": r"\1\2\3i",
    r"(\d[\d.]*) ?(?:([KMGT])B|(k)ilobytes?|(m)egabytes?|(g)igabytes?)": r"\1\2\3\4\5B",
    r"(\d[\d.]*) ?millicores?": r"\1m",
    r"(\d[\d.]*) ?ms": r"\1 milliseconds",
    r"(?![45]\d\ds)(\d[\d.]*) ?(?:s|secs?)": r"\1 seconds",  # "500s" are errors.
    r"(\d[\d.]*) ?mins?": r"\1 minutes",
    r"(\d[\d.]*) ?(?:h|hrs?)": r"\1 hours",
    r"(\d[\d.]*) ?per ?cent": r"\1%",
    r"(?<=\w )>(?= \w)": "is greater than",
    r"(?<=\w )<(?= \w)": "is less than",
}
# Never a part of a name: orders-db and /etc/config stay as they are.
_REWRITES = [(re.compile(rf"(?<![\w/.=-])(?:{term})(?![\w/=-]|\.\w)", re.I), plain) for term, plain in _TERMS.items()]
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")


def plainly(text: str) -> str:
    text = _THOUSANDS.sub("", text)
    for term, plain in _REWRITES:
        text = term.sub(plain, text)
    return text
