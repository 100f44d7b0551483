apiVersion: v2
name: orrery
description: A registry of plugins for coding agents
type: application
version: 1.0.0
