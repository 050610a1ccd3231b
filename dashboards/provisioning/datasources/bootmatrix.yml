---
# Grafana fills these in from its own environment. Basic authentication is the one kind that every InfluxDB
# takes: 1.6 refuses `Authorization: Token`.
#
#                 1.x                   2.x and 3.x
#   INFLUX_USER   a user who may read   any name
#   INFLUX_TOKEN  that user's password  a token that may read
apiVersion: 1
datasources:
  - name: bootmatrix
    uid: bootmatrix
    type: influxdb
    access: proxy
    url: $INFLUX_URL
    basicAuth: true
    basicAuthUser: $INFLUX_USER
    jsonData:
      dbName: $INFLUX_BUCKET
      httpMode: GET
    secureJsonData:
      basicAuthPassword: $INFLUX_TOKEN
