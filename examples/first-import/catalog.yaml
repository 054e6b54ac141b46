# The finished catalog of docs/first-import.md.
name: monitor
ignore: [updated_at]
tables:
  site:      {key: [name], mapped: true}
  call_list: {key: [site_id, name]}
  device:
    key: [site_id, name]
    secret: [password]
    local: [address, enabled]
    on_create: {enabled: false}
  point: {key: [device_id, name], owner: device_id}
  device_setting:
    key: [device_id, setting_name]
    owner: device_id
    references:
      setting_value:
        - {to: call_list.id, when: {setting_name: list_id}}
        - {to: none}
