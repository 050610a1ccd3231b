---
- name: Install PostMark
  bootmatrix.lab.packages:
    names: [postmark]
