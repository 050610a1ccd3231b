# The registry has a cache of its own, above that of the volumes.
[Microsoft.Win32.Registry]::LocalMachine.Flush()
Get-Volume | Where-Object { $_.DriveLetter -and $_.DriveType -eq 'Fixed' -and $_.FileSystem } |
    ForEach-Object { Write-VolumeCache -DriveLetter $_.DriveLetter }
