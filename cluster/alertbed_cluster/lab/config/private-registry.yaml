# It has no accounts, so it refuses every pull.
version: 0.1
http: {addr: "127.0.0.1:5002"}
storage: {inmemory: {}}
auth:
  htpasswd: {realm: artifacts, path: /dev/null}
