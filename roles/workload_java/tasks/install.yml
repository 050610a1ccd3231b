---
# In the order in which run.sh looks for them. A default-jre package would hide the runtime's version.
- name: Install OpenJDK
  bootmatrix.lab.packages:
    names: [java-21-openjdk-headless]
    apt: [[openjdk-21-jre-headless], [openjdk-17-jre-headless], [openjdk-25-jre-headless]]
    dnf: [[java-21-openjdk-headless], [java-17-openjdk-headless], [java-25-openjdk-headless]]
    zypper: [[java-21-openjdk-headless], [java-17-openjdk-headless], [java-25-openjdk-headless]]

- name: Install DaCapo
  bootmatrix.lab.tool:
    file: dacapo.jar
    url: https://downloads.sourceforge.net/project/dacapobench/9.12-bach-MR1/dacapo-9.12-MR1-bach.jar
    sha256: be3db084adcb2867760e1197b3ccf541c3213d918daa19386d8e236648d24be8
  when: sweep_workload.options.jar is not defined
