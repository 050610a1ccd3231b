# A claim is its id on one line and its details on the next. It runs out `lease` seconds after that file changed.
if (Read-Note claim) {
    Write-Section claim
    Read-Note claim
    Write-Section left
    Read-Note left
    Write-Section lease
    Read-Note lease
    Write-Section lease_age
    $renewed = [IO.File]::GetLastWriteTimeUtc("$state\lease")
    [long]([DateTime]::UtcNow - $renewed).TotalSeconds
}
