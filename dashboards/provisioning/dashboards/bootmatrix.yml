---
apiVersion: 1
providers:
  - name: bootmatrix
    folder: bootmatrix
    type: file
    allowUiUpdates: false
    options:
      # The files of dashboards/json/ go here.
      path: /var/lib/grafana/dashboards/bootmatrix
