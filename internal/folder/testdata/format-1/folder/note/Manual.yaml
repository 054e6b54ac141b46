# Written by transport export (3f247c21), which may replace or remove it.
title: Manual
kind: URL
subject: https://manual.example
dependency: null
