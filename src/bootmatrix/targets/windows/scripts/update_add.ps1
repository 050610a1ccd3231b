# For the packages of Windows 11 and Server 2025, which win_hotfix cannot open. Argument: file.
$null = Invoke-Program dism.exe "/Online /Add-Package /PackagePath:$file /Quiet /NoRestart" @(0, 3010)
