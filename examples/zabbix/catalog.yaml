# Moves Zabbix 6.0's templates between two servers on PostgreSQL.
#
#   transport export --db DSN --catalog catalog.yaml --out linux.bundle \
#     --select 'hosts:Linux by Zabbix agent/*' --with triggers --with graphs
#
# It covers: host groups; templates with their macros, tags, value maps, items, web scenarios and dashboards;
# discovery rules with their filters, overrides and prototypes; and the templates' triggers and graphs.
#
# It does not cover:
# - Real hosts, proxies and what was discovered. An import never touches them, and so does not pass a change
#   on to the hosts that link to a template.
# - What a template inherits from another that it links to. The link travels; link it again in Zabbix afterwards.
#   A trigger or a graph of its own on an inherited item stops the export.
# - Users, actions, media types, maps, services, global macros and the users' own dashboards.
# - A web scenario's step that is renamed: it has no UUID, so it and its items are deleted and created.
# - A template with the same name and another UUID, which arrives as a second one unless you map it.
# - Passwords that are written into a script, a URL or a macro of the type Text. Use secret macros.
name: zabbix
ignore: [name_upper]  # Triggers of the database fill it in.
tables:
  hstgrp:
    key: [name]
    identity: uuid
    where: {flags: 0}
    local: [internal]
    new_id: {counter: ids.nextid, where: {table_name: hstgrp}}

  # ---- Templates
  # Only templates and host prototypes have a UUID. Prototypes of different rules may share a name.
  hosts:
    key: [host, uuid]
    identity: uuid
    where: {uuid: {not: ""}}
    secret: [ipmi_password, tls_psk]
    ignore: [proxy_hostid, proxy_address, lastaccess,
             maintenanceid, maintenance_status, maintenance_type, maintenance_from]
    new_id: {counter: ids.nextid, where: {table_name: hosts}}
  hosts_groups:
    key: [hostid, groupid]
    owner: hostid
    new_id: {counter: ids.nextid, where: {table_name: hosts_groups}}
  hosts_templates:
    key: [hostid, templateid]
    owner: hostid
    new_id: {counter: ids.nextid, where: {table_name: hosts_templates}}
  host_tag:
    key: [hostid, tag, value]
    owner: hostid
    new_id: {counter: ids.nextid, where: {table_name: host_tag}}
  hostmacro:
    key: [hostid, macro]
    owner: hostid
    secret: [{column: value, when: {type: 1}}]
    new_id: {counter: ids.nextid, where: {table_name: hostmacro}}
  valuemap:
    key: [hostid, name]
    owner: hostid
    identity: uuid
    new_id: {counter: ids.nextid, where: {table_name: valuemap}}
  valuemap_mapping:
    list: sortorder
    owner: valuemapid
    new_id: {counter: ids.nextid, where: {table_name: valuemap_mapping}}

  # ---- Items, discovery rules and item prototypes
  # Prototypes of different rules may share a key_. A password that only names a macro is no secret, and
  # privatekey is the name of a file.
  items:
    key: [hostid, key_, uuid]
    owner: hostid
    identity: uuid
    where: {templateid: null}
    references:
      formula: {to: item_condition.item_conditionid, pattern: '\{(\d+)\}', when: {evaltype: 3}}
    secret:
      - {column: password, when: {password: {not: ["", "{$*}"]}}}
      - {column: ssl_key_password, when: {ssl_key_password: {not: ["", "{$*}"]}}}
    not_secret: [privatekey]
    new_id: {counter: ids.nextid, where: {table_name: items}}
  item_discovery:
    key: [itemid]
    owner: itemid
    ignore: [lastcheck, ts_delete]
    new_id: {counter: ids.nextid, where: {table_name: item_discovery}}
  item_tag:
    key: [itemid, tag, value]
    owner: itemid
    new_id: {counter: ids.nextid, where: {table_name: item_tag}}
  item_parameter:
    key: [itemid, name]
    owner: itemid
    new_id: {counter: ids.nextid, where: {table_name: item_parameter}}
  item_preproc:
    list: step
    owner: itemid
    new_id: {counter: ids.nextid, where: {table_name: item_preproc}}
  # A filter calls its conditions A, B and C in the order of their ids.
  item_condition:
    list: item_conditionid
    owner: itemid
    new_id: {counter: ids.nextid, where: {table_name: item_condition}}
  lld_macro_path:
    key: [itemid, lld_macro]
    owner: itemid
    new_id: {counter: ids.nextid, where: {table_name: lld_macro_path}}
  lld_override:
    key: [itemid, name]
    owner: itemid
    references:
      formula: {to: lld_override_condition.lld_override_conditionid, pattern: '\{(\d+)\}', when: {evaltype: 3}}
    new_id: {counter: ids.nextid, where: {table_name: lld_override}}
  lld_override_condition:
    list: lld_override_conditionid
    owner: lld_overrideid
    new_id: {counter: ids.nextid, where: {table_name: lld_override_condition}}
  lld_override_operation:
    list: lld_override_operationid
    owner: lld_overrideid
    new_id: {counter: ids.nextid, where: {table_name: lld_override_operation}}
  lld_override_opdiscover: &one_for_each_operation
    key: [lld_override_operationid]
    owner: lld_override_operationid
  lld_override_ophistory: *one_for_each_operation
  lld_override_opinventory: *one_for_each_operation
  lld_override_opperiod: *one_for_each_operation
  lld_override_opseverity: *one_for_each_operation
  lld_override_opstatus: *one_for_each_operation
  lld_override_optrends: *one_for_each_operation
  lld_override_optag:
    key: [lld_override_operationid, tag, value]
    owner: lld_override_operationid
    new_id: {counter: ids.nextid, where: {table_name: lld_override_optag}}
  lld_override_optemplate:
    key: [lld_override_operationid, templateid]
    owner: lld_override_operationid
    new_id: {counter: ids.nextid, where: {table_name: lld_override_optemplate}}

  # ---- Host prototypes
  # As a part of its rule, this link makes the prototype a dependency of the rule's template.
  host_discovery:
    key: [hostid]
    owner: parent_itemid
    where: {parent_itemid: {not: null}}
    ignore: [lastcheck, ts_delete]
  group_prototype:
    key: [hostid, name, groupid]
    owner: hostid
    new_id: {counter: ids.nextid, where: {table_name: group_prototype}}
  host_inventory:
    key: [hostid]
    owner: hostid
  interface:
    list: interfaceid
    owner: hostid
    ignore: [available, error, errors_from, disable_until]
    new_id: {counter: ids.nextid, where: {table_name: interface}}
  interface_snmp:
    key: [interfaceid]
    owner: interfaceid
    secret:
      - {column: community, when: {community: {not: ["", "{$*}"]}}}
      - {column: authpassphrase, when: {authpassphrase: {not: ["", "{$*}"]}}}
      - {column: privpassphrase, when: {privpassphrase: {not: ["", "{$*}"]}}}

  # ---- Web scenarios
  httptest:
    key: [hostid, name]
    owner: hostid
    identity: uuid
    where: {templateid: null}
    secret:
      - {column: http_password, when: {http_password: {not: ["", "{$*}"]}}}
      - {column: ssl_key_password, when: {ssl_key_password: {not: ["", "{$*}"]}}}
    ignore: [nextcheck]
    new_id: {counter: ids.nextid, where: {table_name: httptest}}
  httptest_tag:
    key: [httptestid, tag, value]
    owner: httptestid
    new_id: {counter: ids.nextid, where: {table_name: httptest_tag}}
  httptest_field:
    list: httptest_fieldid
    owner: httptestid
    new_id: {counter: ids.nextid, where: {table_name: httptest_field}}
  httptestitem:
    key: [httptestid, type]
    owner: httptestid
    new_id: {counter: ids.nextid, where: {table_name: httptestitem}}
  httpstep:
    key: [httptestid, name]
    owner: httptestid
    new_id: {counter: ids.nextid, where: {table_name: httpstep}}
  httpstep_field:
    list: httpstep_fieldid
    owner: httpstepid
    new_id: {counter: ids.nextid, where: {table_name: httpstep_field}}
  httpstepitem:
    key: [httpstepid, type]
    owner: httpstepid
    new_id: {counter: ids.nextid, where: {table_name: httpstepitem}}

  # ---- Triggers and graphs
  # Neither has a column for its template, so each is an entity, which --with selects through its items.
  triggers:
    key: [uuid]
    label: description
    where: {uuid: {not: ""}}
    references:
      expression: &functions {to: functions.functionid, pattern: '\{(\d+)\}'}
      recovery_expression: *functions
    ignore: [value, state, lastchange, error]
    new_id: {counter: ids.nextid, where: {table_name: triggers}}
  functions:
    list: functionid
    owner: triggerid
    new_id: {counter: ids.nextid, where: {table_name: functions}}
  trigger_tag:
    key: [triggerid, tag, value]
    owner: triggerid
    new_id: {counter: ids.nextid, where: {table_name: trigger_tag}}
  trigger_depends:
    key: [triggerid_down, triggerid_up]
    owner: triggerid_down
    new_id: {counter: ids.nextid, where: {table_name: trigger_depends}}
  graphs:
    key: [uuid]
    label: name
    where: {uuid: {not: ""}}
    new_id: {counter: ids.nextid, where: {table_name: graphs}}
  graphs_items:
    list: sortorder
    owner: graphid
    new_id: {counter: ids.nextid, where: {table_name: graphs_items}}

  # ---- Dashboards
  dashboard:
    key: [templateid, name]
    owner: templateid
    identity: uuid
    where: {templateid: {not: null}}
    ignore: [userid]
    new_id: {counter: ids.nextid, where: {table_name: dashboard}}
  dashboard_page:
    list: sortorder
    owner: dashboardid
    new_id: {counter: ids.nextid, where: {table_name: dashboard_page}}
  widget:
    key: [dashboard_pageid, x, y]
    owner: dashboard_pageid
    new_id: {counter: ids.nextid, where: {table_name: widget}}
  # The ignored columns are for widgets that a template's dashboard cannot have.
  widget_field:
    key: [widgetid, name]
    owner: widgetid
    ignore: [value_sysmapid, value_serviceid, value_slaid]
    new_id: {counter: ids.nextid, where: {table_name: widget_field}}

after_apply:
  - tables: [hosts_templates, items, item_preproc, item_tag, httptest, httpstep, triggers, functions, graphs]
    tell: >-
      Zabbix has not passed these changes on to the hosts and templates that link to the changed templates.
      Unlink each of those without clearing it, and link it again.
