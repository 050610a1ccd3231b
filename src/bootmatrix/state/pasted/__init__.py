"""Reading a mitigation state that someone pasted: sysfs lines, or the output of lscpu."""
