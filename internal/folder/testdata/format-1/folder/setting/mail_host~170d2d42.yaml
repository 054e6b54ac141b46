# Written by transport export (2a35cbaa), which may replace or remove it.
name: mail_host
value: 'smtp.example '
anything: 25
