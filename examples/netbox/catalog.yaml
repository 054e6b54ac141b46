# Moves NetBox 4.2's inventory between two installations on PostgreSQL.
#
#   transport export --db DSN --catalog catalog.yaml --out akron.bundle \
#     --select dcim_site:dm-akron --with dcim_device --with ipam_ipaddress
#
# It covers: regions, sites, locations and racks; device types and devices with their components; VRFs, VLANs,
# prefixes and addresses; circuits; tenants and contacts; tags; and custom fields.
#
# It does not cover:
# - Cables, power feeds, wireless links, VPNs, virtual machines, MAC addresses, config templates, users and the
#   change log. A port arrives without its cable, and an existing one keeps the cable that it has.
# - Tags, contacts and addresses on anything but what the `where` of their table lists.
# - Your own custom fields of the types Object and Multiple objects, until you give each a path under
#   custom_field_data. The two below are examples.
# - Counting a device's components again. Those counts travel as the source has them.
name: netbox
ignore:
  - created
  - last_updated
  # A place in a tree, which the first step of after_apply works out.
  - lft
  - rght
  - tree_id
  - level
  # References to what is not covered.
  - cable_id
  - cable_end
  - _path_id
  - config_template_id

tables:
  # Each installation numbers its own, and a `when` names one as APP/MODEL.
  django_content_type: {key: [app_label, model], mapped: true}

  # ---- Organisation
  dcim_region: &tree_by_slug
    key: [parent_id, slug]
    on_create: &unplaced {lft: 0, rght: 0, tree_id: 0, level: 0}
  dcim_sitegroup: *tree_by_slug
  dcim_site:
    key: [slug]
    references:
      custom_field_data: {to: dcim_site.id, path: '$.backup_site'}
  dcim_location: {key: [site_id, parent_id, slug], on_create: *unplaced}
  dcim_rackrole: &by_slug {key: [slug]}
  dcim_racktype: *by_slug
  dcim_rack: {key: [site_id, location_id, name]}
  tenancy_tenantgroup: {key: [slug], on_create: *unplaced}
  tenancy_tenant: {key: [group_id, slug]}
  tenancy_contactgroup: {key: [parent_id, name], on_create: *unplaced}
  tenancy_contactrole: *by_slug
  tenancy_contact: {key: [group_id, name]}
  tenancy_contactassignment:
    key: [object_type_id, object_id, contact_id, role_id]
    owner: object_id
    where: {object_type_id: [circuits/circuit, dcim/device, dcim/site, tenancy/tenant]}
    references:
      object_id:
        - {to: circuits_circuit.id, when: {object_type_id: circuits/circuit}}
        - {to: dcim_device.id, when: {object_type_id: dcim/device}}
        - {to: dcim_site.id, when: {object_type_id: dcim/site}}
        - {to: tenancy_tenant.id, when: {object_type_id: tenancy/tenant}}

  # ---- Device types
  dcim_manufacturer: *by_slug
  dcim_devicerole: *by_slug
  dcim_platform: *by_slug
  dcim_devicetype: {key: [manufacturer_id, slug]}
  dcim_moduletype: {key: [manufacturer_id, model]}
  dcim_devicebaytemplate: {key: [device_type_id, name], owner: device_type_id}
  dcim_interfacetemplate: &of_either_type
    key: [device_type_id, module_type_id, name]
    owner: [device_type_id, module_type_id]
  dcim_consoleporttemplate: *of_either_type
  dcim_consoleserverporttemplate: *of_either_type
  dcim_frontporttemplate: *of_either_type
  dcim_modulebaytemplate: *of_either_type
  dcim_poweroutlettemplate: *of_either_type
  dcim_powerporttemplate: *of_either_type
  dcim_rearporttemplate: *of_either_type

  # ---- Devices
  # A device needs no name, so its place is in its key. Map one that has moved, or it arrives as a second one.
  dcim_device:
    key: [site_id, name, rack_id, position, face]
    ignore: [cluster_id]
    references:
      custom_field_data: {to: tenancy_contact.id, path: '$.on_call[*]'}
  dcim_virtualchassis: {key: [name], ignore: [member_count], on_create: {member_count: 0}}
  dcim_interface:
    key: [device_id, name]
    owner: device_id
    ignore: [primary_mac_address_id, vlan_translation_policy_id, wireless_link_id]
  dcim_interface_tagged_vlans: {key: [interface_id, vlan_id], owner: interface_id}
  dcim_consoleport: &component {key: [device_id, name], owner: device_id}
  dcim_consoleserverport: *component
  dcim_devicebay: *component
  dcim_frontport: *component
  dcim_poweroutlet: *component
  dcim_powerport: *component
  dcim_rearport: *component
  dcim_modulebay: {key: [device_id, module_id, name], owner: device_id, on_create: *unplaced}
  dcim_module: {key: [module_bay_id], owner: device_id}

  # ---- Addresses
  ipam_role: *by_slug
  ipam_vrf: {key: [name]}
  ipam_vlangroup:
    key: [scope_type_id, scope_id, slug]
    where: {scope_type_id: [null, "dcim/*"]}
    references:
      scope_id:
        - &in_location {to: dcim_location.id, when: {scope_type_id: dcim/location}}
        - &in_region {to: dcim_region.id, when: {scope_type_id: dcim/region}}
        - &in_site {to: dcim_site.id, when: {scope_type_id: dcim/site}}
        - &in_site_group {to: dcim_sitegroup.id, when: {scope_type_id: dcim/sitegroup}}
        - {to: dcim_rack.id, when: {scope_type_id: dcim/rack}}
  ipam_vlan: {key: [site_id, group_id, vid], label: name}
  ipam_prefix:
    key: [vrf_id, prefix]
    ignore: [_depth, _children]
    on_create: {_depth: 0, _children: 0}
    references:
      scope_id: [*in_location, *in_region, *in_site, *in_site_group]
  ipam_ipaddress:
    key: [vrf_id, address]
    where: {assigned_object_type_id: [null, dcim/interface]}
    references:
      assigned_object_id: {to: dcim_interface.id, when: {assigned_object_type_id: dcim/interface}}

  # ---- Circuits
  circuits_provider: *by_slug
  circuits_provideraccount: {key: [provider_id, account]}
  circuits_providernetwork: {key: [provider_id, name]}
  circuits_circuittype: *by_slug
  circuits_circuit: {key: [provider_id, cid]}
  circuits_circuittermination:
    key: [circuit_id, term_side]
    owner: circuit_id
    references:
      termination_id:
        - {to: circuits_providernetwork.id, when: {termination_type_id: circuits/providernetwork}}
        - {to: dcim_location.id, when: {termination_type_id: dcim/location}}
        - {to: dcim_region.id, when: {termination_type_id: dcim/region}}
        - {to: dcim_site.id, when: {termination_type_id: dcim/site}}
        - {to: dcim_sitegroup.id, when: {termination_type_id: dcim/sitegroup}}

  # ---- Tags and custom fields
  extras_tag: *by_slug
  extras_tag_object_types: {key: [tag_id, objecttype_id], owner: tag_id}
  extras_taggeditem:
    key: [content_type_id, object_id, tag_id]
    owner: object_id
    where: {content_type_id: [circuits/circuit, dcim/device, dcim/interface, dcim/rack, dcim/site, ipam/prefix]}
    references:
      object_id:
        - {to: circuits_circuit.id, when: {content_type_id: circuits/circuit}}
        - {to: dcim_device.id, when: {content_type_id: dcim/device}}
        - {to: dcim_interface.id, when: {content_type_id: dcim/interface}}
        - {to: dcim_rack.id, when: {content_type_id: dcim/rack}}
        - {to: dcim_site.id, when: {content_type_id: dcim/site}}
        - {to: ipam_prefix.id, when: {content_type_id: ipam/prefix}}
  extras_customfieldchoiceset: {key: [name]}
  extras_customfield:
    key: [name]
    references:
      default: {to: dcim_site.id, path: '$', when: {type: object, related_object_type_id: dcim/site}}
  extras_customfield_object_types: {key: [customfield_id, objecttype_id], owner: customfield_id}

after_apply:
  # A walk through a tree enters and leaves each row once. lft and rght count those moments.
  - tables: [dcim_location, dcim_modulebay, dcim_region, dcim_sitegroup, tenancy_contactgroup, tenancy_tenantgroup]
    sql: |
      DO $step$ DECLARE tree text; BEGIN
        FOREACH tree IN ARRAY ARRAY['dcim_location', 'dcim_modulebay', 'dcim_region', 'dcim_sitegroup',
                                    'tenancy_contactgroup', 'tenancy_tenantgroup'] LOOP
          EXECUTE format($sql$
            WITH RECURSIVE ranked AS (
              SELECT id, parent_id, rank() OVER (PARTITION BY parent_id ORDER BY name, id)::int AS rank FROM %1$I
            ), route AS (
              SELECT id, ARRAY[rank] AS ranks FROM ranked WHERE parent_id IS NULL
              UNION ALL
              SELECT child.id, route.ranks || child.rank FROM route JOIN ranked child ON child.parent_id = route.id
            ), moment AS (
              SELECT id, ranks, row_number() OVER (PARTITION BY ranks[1] ORDER BY ranks || side) AS n
              FROM route, unnest(ARRAY[0, 2147483647]) side
            ), place AS (
              SELECT id, ranks[1] AS tree_id, cardinality(ranks) - 1 AS level, min(n) AS lft, max(n) AS rght
              FROM moment GROUP BY id, ranks
            )
            UPDATE %1$I t SET (tree_id, level, lft, rght) = (p.tree_id, p.level, p.lft, p.rght)
            FROM place p
            WHERE p.id = t.id AND (t.tree_id, t.level, t.lft, t.rght) <> (p.tree_id, p.level, p.lft, p.rght)
          $sql$, tree);
        END LOOP;
      END $step$
  - tables: [ipam_prefix]
    sql: |
      UPDATE ipam_prefix p SET
        _depth = (SELECT count(DISTINCT above.prefix) FROM ipam_prefix above
                  WHERE above.prefix >> p.prefix AND coalesce(above.vrf_id, 0) = coalesce(p.vrf_id, 0)),
        _children = (SELECT count(*) FROM ipam_prefix below
                     WHERE below.prefix << p.prefix AND coalesce(below.vrf_id, 0) = coalesce(p.vrf_id, 0))
  - tables: [dcim_device, dcim_virtualchassis]
    sql: |
      UPDATE dcim_virtualchassis chassis
      SET member_count = (SELECT count(*) FROM dcim_device member WHERE member.virtual_chassis_id = chassis.id)
  - tables: [circuits_circuit, dcim_device, dcim_interface, dcim_rack, dcim_site,
             ipam_ipaddress, ipam_prefix, ipam_vlan]
    tell: NetBox's search does not know of these changes until you run `manage.py reindex`.
