# Written by transport export (be43a48a), which may replace or remove it.
name: mail_password
value: {} # secret
anything: 2.0
