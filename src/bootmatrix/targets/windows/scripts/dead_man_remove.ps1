if (Read-Note dead-man.ps1) {
    # 1 means that it is not running, or was never made.
    $null = Invoke-Program schtasks.exe '/End /TN bootmatrix-dead-man' @(0, 1)
    $null = Invoke-Program schtasks.exe '/Delete /TN bootmatrix-dead-man /F' @(0, 1)
}
foreach ($name in 'dead-man.ps1', 'dead-man-fired', 'held') { Write-Note $name '' }
