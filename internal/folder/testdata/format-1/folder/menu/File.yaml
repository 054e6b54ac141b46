# Written by transport export (13b2b2c3), which may replace or remove it.
parent_id: null
name: File
menu: null
_menu:
  - name: Open
    menu: x
    _menu:
      - name: Recent
        menu: ''
