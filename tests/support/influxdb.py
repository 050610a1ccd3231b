"""The real InfluxDB of scripts/local_influxdb.py."""

from support.scripts import import_script

local_influxdb = import_script("local_influxdb").local_influxdb
