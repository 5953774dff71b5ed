apiVersion: v2
name: pipit
description: A self-hosted link shortener. Bring your own Postgres and Redis.
type: application
version: 0.1.0
appVersion: dev
# The sleep before control stops is a native action from 1.30.
kubeVersion: ">=1.30.0-0"
