foreach ($name in 'deadline', 'lease', 'claim') { Write-Note $name '' }
