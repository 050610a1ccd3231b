# Goes after busy.ps1, and keeps what follows from running. Argument: spares_work.
if ($spares_work -and $work.Count) { throw 'the host is in use' }
