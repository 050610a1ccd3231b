Remove-Folder "$state\scripts"
foreach ($name in 'deadline', 'lease', 'left', 'claim') { Write-Note $name '' }
