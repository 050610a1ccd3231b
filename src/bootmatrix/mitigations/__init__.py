"""What is known about CPU mitigations. Nothing here touches a host."""
