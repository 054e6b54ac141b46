package plant

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"transport/internal/database"
)

// DemoSelection is what the demo's bundle holds.
var DemoSelection = []string{"instance:*"}

// FillStaging fills empty plant tables with a water utility's next release.
func FillStaging(ctx context.Context, db *database.DB) error { return fill(ctx, db, true) }

// FillProduction fills empty plant tables with what that utility runs today.
func FillProduction(ctx context.Context, db *database.DB) error { return fill(ctx, db, false) }

// utility writes the demo's rows. A transaction stops at its first error and then
// does not commit, so no single insert is checked.
type utility struct {
	insert  func(query string, args ...any)
	staging bool
	lastID  int
	// ids has the templates by name, and their attributes as "template.attribute".
	ids map[string]int
}

func fill(ctx context.Context, db *database.DB, staging bool) error {
	return db.Write(ctx, func(tx *database.Tx) error {
		u := &utility{staging: staging, ids: map[string]int{}, insert: func(query string, args ...any) { _ = tx.Run(ctx, query, args...) }}
		u.lastID = either(u, 0, 5000) // so that no id means the same in both
		u.templates()
		u.sites()
		return nil
	})
}

func either[T any](u *utility, staging, production T) T {
	if u.staging {
		return staging
	}
	return production
}

func (u *utility) add(table, columns string, values ...any) int {
	u.lastID++
	u.insert(fmt.Sprintf("INSERT INTO %s (id, %s) VALUES (%d%s)", table, columns, u.lastID, strings.Repeat(", ?", len(values))), values...)
	return u.lastID
}

// template takes each attribute as "name type unit".
func (u *utility) template(name string, parent *int, description string, attributes ...string) int {
	id := u.add("template", "name, parent_id, description", name, parent, description)
	u.ids[name] = id
	for _, attribute := range attributes {
		words := strings.Fields(attribute)
		var unit *string
		if len(words) > 2 {
			unit = &words[2]
		}
		u.ids[name+"."+words[0]] = u.add("template_attribute", "template_id, name, data_type, unit", id, words[0], words[1], unit)
	}
	return id
}

const dryRunScript = `# Stop the pump before it runs dry.
if Running and Flow < MinFlow:
    dry_seconds += 1
else:
    dry_seconds = 0

if dry_seconds > %s
    raise_work_order("Dry run", priority=2)
`

func (u *utility) templates() {
	scale := u.add("shared_script", "name, code", "Scale analogue", "def scale(raw, low, high):\n    return low + (raw - 4) / 16 * (high - low)\n")
	orders := u.add("external_system", "name, url, timeout_seconds, api_key", "Work orders", either(u, "https://orders.test.example/api", "https://orders.water.example/api"), 30, rand.Text())
	duty := u.add("notification_list", "name", "Duty operators")
	for _, desk := range []string{"Control room", "On call"} {
		u.add("notification_recipient", "list_id, name, email", duty, desk, strings.ToLower(strings.ReplaceAll(desk, " ", "-"))+"@water.example")
	}
	alarm := func(template, name, attribute, comparison string, threshold float64) {
		u.add("template_alarm", "template_id, name, attribute_id, comparison, threshold, priority, notification_list_id", u.ids[template], name, u.ids[attribute], comparison, threshold, 2, duty)
	}
	script := func(template int, name, code string, shared, external *int) {
		u.add("template_script", "template_id, name, runs_on, code, shared_script_id, external_system_id", template, name, "every second", code, shared, external)
	}
	device := u.template("Field device", nil, "What every device reports", "Online bool", "Fault bool")
	motor := u.template("Motor", &device, "A fixed-speed motor", "Running bool", "Current float A")
	pump := u.template("Pump", &motor, "A centrifugal pump", append([]string{"Flow float m³/h", "MinFlow float m³/h"}, either(u, []string{"Vibration float mm/s"}, nil)...)...)
	valve := u.template("Valve", &device, "A motorised valve", "Position float %", "Setpoint float %")
	level := u.template("Level sensor", &device, "An ultrasonic level sensor", "Level float m", "Span float m")
	set := u.template("Booster set", &device, "Two pumps behind one valve", "Pressure float bar", "Target float bar")
	for i, part := range []int{pump, pump, valve} {
		u.add("template_part", "template_id, name, part_template_id", set, []string{"Duty", "Standby", "Outlet"}[i], part)
	}
	alarm("Pump", "Overload", "Motor.Current", ">", either(u, 42.5, 45))
	alarm("Level sensor", "High level", "Level sensor.Level", ">", 5.8)
	script(pump, "Dry-run guard", fmt.Sprintf(dryRunScript, either(u, "20:\n    stop()\n    lock_out(minutes=10)", "30:\n    stop()")), nil, &orders)
	script(level, "Scale", "Level = scale(raw, 0, Span)\n", &scale, nil)
	if u.staging {
		u.template("Chlorine analyser", &device, "Free chlorine at an outlet", "Residual float mg/l", "LowLimit float mg/l")
		alarm("Pump", "High vibration", "Pump.Vibration", ">", 7.1)
	}
}

func (u *utility) connection(site int, name, protocol, host string) int {
	endpoint := map[string]string{"OPC UA": "opc.tcp://%s.%s.example:4840", "Modbus TCP": "tcp://%s.%s.example:502"}[protocol]
	return u.add("connection", "site_id, name, protocol, endpoint, username, password", site, name, protocol, fmt.Sprintf(endpoint, host, either(u, "test", "water")), "scada", rand.Text())
}

func (u *utility) sites() {
	for i, name := range []string{either(u, "Test bench", "North works"), "Riverside pumping", "Hilltop reservoir"} {
		site := u.add("site", "name, description", name, []string{"Treatment works", "Raw water intake", "Service reservoir"}[i])
		first := u.connection(site, "plc-1", "OPC UA", fmt.Sprint("plc", i+1))
		second := first
		if i == 0 {
			second = u.connection(site, either(u, "plc-sim", "plc-2"), "OPC UA", "plc4")
		}
		process := u.add("area", "site_id, name", site, "Process")
		inlet := u.add("area", "site_id, parent_id, name", site, process, "Inlet")
		outlet := u.add("area", "site_id, parent_id, name", site, process, "Outlet")
		for n := 1; n <= either(u, 26, 24); n++ {
			number := 100*(i+1) + n
			u.instance(site, inlet, first, "P", number, "Pump", "Flow", "MinFlow", either(u, map[bool]string{true: "14", false: "12"}[n%10 == 0], "12"))
			u.instance(site, outlet, second, "V", number, "Valve", "Position", "Setpoint", either(u, "", map[bool]string{true: "80"}[number == 107]))
			u.instance(site, inlet, first, "LT", number, "Level sensor", "Level", "Span", "6")
			if n <= 12 {
				u.instance(site, outlet, second, "B", number, "Booster set", "Pressure", "Target", "3.5")
			}
		}
		if u.staging && i == 2 {
			u.instance(site, outlet, u.connection(site, "analyser", "Modbus TCP", "analyser"), "AT", 301, "Chlorine analyser", "Residual", "LowLimit", "0.2")
		}
	}
}

// instance binds one attribute, and overrides another unless value is empty.
func (u *utility) instance(site, area, connection int, prefix string, number int, template, bound, overridden, value string) {
	name := fmt.Sprintf("%s-%d", prefix, number)
	id := u.add("instance", "site_id, name, template_id, area_id", site, name, u.ids[template], area)
	for _, attribute := range []string{"Field device.Fault", template + "." + bound} {
		_, signal, _ := strings.Cut(attribute, ".")
		u.add("binding", "instance_id, attribute_id, connection_id, address", id, u.ids[attribute], connection, "ns=2;s="+name+"."+signal)
	}
	if value != "" {
		u.add("attribute_override", "instance_id, attribute_id, value", id, u.ids[template+"."+overridden], value)
	}
}
