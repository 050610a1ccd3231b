# Microsoft's own reading. Argument: file, a copy of its module, or nothing for one that is installed.
$env:PSExecutionPolicyPreference = 'Bypass'
try { Import-Module $(if ($file) { $file } else { 'SpeculationControl' }) } finally {
    if ($file) { [IO.File]::Delete($file) }
}
$settings = & { $ErrorActionPreference = 'Continue'; Get-SpeculationControlSettings -Quiet }
Write-Section settings
$settings.PSObject.Properties | ForEach-Object { "$($_.Name) : $($_.Value)" }
