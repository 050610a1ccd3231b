# Goes before every script on a claimed host. Arguments: claim_id, lease_seconds, dead_man_seconds.
if ((Read-Note claim).Split("`n")[0] -ne $claim_id) {
    Write-Section claim_lost
    throw 'the claim is lost'
}
[IO.File]::WriteAllText("$state\lease", $lease_seconds)
# The deadline task starts its clock again whenever this text changes.
foreach ($attempt in 1..5) {
    try {
        [IO.File]::WriteAllText("$state\deadline", "$dead_man_seconds $([guid]::NewGuid())")
        break
    } catch [IO.IOException] {
        if ($attempt -eq 5) { throw }
        Start-Sleep -Milliseconds 100
    }
}
