# Windows gets no notice. Its only one is a dialog at the logon screen, which would stop an automatic logon.
