---
# Being in the group `lab` is the consent to reboot a host. No other host is touched.
# To add one, take the "# " off the three lines below, and put in its name, address and user.
# The user is root or has sudo. `bootmatrix survey` then says whether the host is ready.
lab:
  hosts:
    # my-host:
    #   ansible_host: 192.0.2.13
    #   ansible_user: root
