$null = [IO.Directory]::CreateDirectory("$state\updates")
