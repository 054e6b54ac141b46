name: waterworks
ignore: [updated_at]
tables:
  site:       {key: [name], mapped: true}
  connection: {key: [site_id, name], mapped: true, secret: [password]}
  area:       {key: [site_id, parent_id, name]}
  template:   {key: [name]}
  attribute:  {key: [template_id, name], owner: template_id}
  device:
    key: [site_id, name]
    references: {area_id: area.id}
    secret: [pin]
    local: [enabled]
    on_create: {enabled: false}
  binding:    {key: [device_id, attribute_id], owner: device_id}
  sensor:     {key: [serial], owner: device_id}
  shift:      {key: [name], new_id: max_plus_one}
