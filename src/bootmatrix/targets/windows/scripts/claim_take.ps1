# Replaces the claim, unless another came first. Arguments: expected_id, claim_id, details, lease_seconds.
$null = [IO.Directory]::CreateDirectory($state)
# Any user may write under ProgramData, and SYSTEM runs a script from this folder.
$null = Invoke-Program icacls.exe "$state /setowner *S-1-5-32-544"
$rights = '*S-1-5-18:(OI)(CI)F *S-1-5-32-544:(OI)(CI)F *S-1-5-32-545:(OI)(CI)RX'
$null = Invoke-Program icacls.exe "$state /inheritance:r /grant:r $rights"
$lock = $null
for ($attempt = 1; -not $lock; $attempt++) {
    try { $lock = [IO.File]::Open("$state\lock", 'OpenOrCreate', 'ReadWrite', 'None') } catch {
        if ($attempt -ge 100) { throw }
        Start-Sleep -Milliseconds 200
    }
}
try {
    $holder = (Read-Note claim).Split("`n")[0]
    Write-Section taken
    if ($holder -eq $expected_id -or $holder -eq $claim_id) {
        Write-Note lease $lease_seconds
        Write-Note claim "$claim_id`n$details"
        Write-Note left ''
        'yes'
    }
} finally { $lock.Dispose() }
