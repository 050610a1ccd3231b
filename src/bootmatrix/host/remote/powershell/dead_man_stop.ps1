Write-Note held yes
