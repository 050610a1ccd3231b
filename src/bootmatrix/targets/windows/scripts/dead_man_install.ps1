# Arguments: program, task (its XML).
Write-Note held ''
Write-Note dead-man.ps1 $program
[IO.File]::WriteAllText("$state\dead-man.xml", $task, [Text.Encoding]::Unicode)
$null = Invoke-Program schtasks.exe "/Create /TN bootmatrix-dead-man /XML $state\dead-man.xml /F"
Write-Note dead-man.xml ''
$null = Invoke-Program schtasks.exe '/Run /TN bootmatrix-dead-man'
