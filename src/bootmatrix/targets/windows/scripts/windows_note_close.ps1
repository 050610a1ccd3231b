# Follows keys_remove.ps1, once the originals have been read back.
if (Read-Note windows.json) { Remove-MadeKeys (ConvertFrom-Json (Read-Note windows.json)) }
Write-Note windows.json ''
