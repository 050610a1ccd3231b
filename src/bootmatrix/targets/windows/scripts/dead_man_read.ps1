# The token of the last boot that the deadline task ended.
Write-Section dead_man_fired
Read-Note dead-man-fired
