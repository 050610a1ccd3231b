---
# Read after inventory/virtual. The passwords guard a throwaway guest, and are awkward on purpose.
influxdb:
  hosts:
    sandybridge:
  vars:
    ansible_python_interpreter: /usr/bin/python3
    influxdb_admin_password: "throwaway-admin 'é\\"
    influxdb_write_password: throwaway-write:"$HOME
    influxdb_read_password: throwaway-read&;%41
