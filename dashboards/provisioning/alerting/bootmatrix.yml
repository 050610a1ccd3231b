---
apiVersion: 1
groups: []
