Write-Section windows_note
Read-Note windows.json
