# Written by transport export (edbfe2ba), which may replace or remove it.
title: Check
kind: Alarm
subject: {alarm: [P1, Hot]}
dependency: none
