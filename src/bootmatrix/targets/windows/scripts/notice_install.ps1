# See notice.ps1.
