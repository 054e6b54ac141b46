package plant

import (
	"crypto/rand"
	"fmt"
	"strings"
)

const scaleScript = `def scale(raw, low, high):
    return low + (raw - 4) / 16 * (high - low)
`

const dryRunScript = `# Stop the pump before it runs dry.
if Running and Flow < MinFlow:
    dry_seconds += 1
else:
    dry_seconds = 0

if dry_seconds > %s
    raise_work_order("Dry run", priority=2)
`

// addTemplates adds the templates, with their alarms and scripts and what those refer to.
func (w *demoWriter) addTemplates() {
	scale := w.add("shared_script", "name, code", "Scale analogue", scaleScript)
	workOrders := w.addWorkOrderSystem()
	operators := w.addDutyOperators()

	device := w.addTemplate("Field device", nil, "What every device reports", "Online bool", "Fault bool")
	motor := w.addTemplate("Motor", &device, "A fixed-speed motor", "Running bool", "Current float A")
	pumpAttributes := []string{"Flow float m³/h", "MinFlow float m³/h"}
	if w.staging {
		pumpAttributes = append(pumpAttributes, "Vibration float mm/s")
	}
	pump := w.addTemplate("Pump", &motor, "A centrifugal pump", pumpAttributes...)
	valve := w.addTemplate("Valve", &device, "A motorised valve", "Position float %", "Setpoint float %")
	level := w.addTemplate("Level sensor", &device, "An ultrasonic level sensor", "Level float m", "Span float m")

	booster := w.addTemplate("Booster set", &device, "Two pumps behind one valve",
		"Pressure float bar", "Target float bar")
	w.addPart(booster, "Duty", pump)
	w.addPart(booster, "Standby", pump)
	w.addPart(booster, "Outlet", valve)

	w.addHighAlarm(pump, "Overload", "Motor.Current", stagingOrProduction(w, 42.5, 45), operators)
	w.addHighAlarm(level, "High level", "Level sensor.Level", 5.8, operators)

	dryRunResponse := stagingOrProduction(w, "20:\n    stop()\n    lock_out(minutes=10)", "30:\n    stop()")
	w.addScript(pump, "Dry-run guard", fmt.Sprintf(dryRunScript, dryRunResponse), nil, &workOrders)
	w.addScript(level, "Scale", "Level = scale(raw, 0, Span)\n", &scale, nil)

	if w.staging {
		w.addTemplate("Chlorine analyser", &device, "Free chlorine at an outlet",
			"Residual float mg/l", "LowLimit float mg/l")
		w.addHighAlarm(pump, "High vibration", "Pump.Vibration", 7.1, operators)
	}
}

func (w *demoWriter) addWorkOrderSystem() int {
	url := stagingOrProduction(w, "https://orders.test.example/api", "https://orders.water.example/api")
	return w.add("external_system", "name, url, timeout_seconds, api_key", "Work orders", url, 30, rand.Text())
}

func (w *demoWriter) addDutyOperators() int {
	list := w.add("notification_list", "name", "Duty operators")
	for _, desk := range []string{"Control room", "On call"} {
		email := strings.ToLower(strings.ReplaceAll(desk, " ", "-")) + "@water.example"
		w.add("notification_recipient", "list_id, name, email", list, desk, email)
	}
	return list
}

// addTemplate takes each attribute as "name type" or "name type unit".
func (w *demoWriter) addTemplate(name string, parent *int, description string, attributes ...string) int {
	id := w.add("template", "name, parent_id, description", name, parent, description)
	w.ids[name] = id
	for _, attribute := range attributes {
		words := strings.Fields(attribute)
		attributeName, dataType := words[0], words[1]
		var unit *string
		if len(words) > 2 {
			unit = &words[2]
		}
		const columns = "template_id, name, data_type, unit"
		w.ids[name+"."+attributeName] = w.add("template_attribute", columns, id, attributeName, dataType, unit)
	}
	return id
}

func (w *demoWriter) addPart(template int, name string, partTemplate int) {
	w.add("template_part", "template_id, name, part_template_id", template, name, partTemplate)
}

// addHighAlarm adds an alarm that goes off when an attribute rises above a threshold.
func (w *demoWriter) addHighAlarm(template int, name, attribute string, threshold float64, notificationList int) {
	const columns = "template_id, name, attribute_id, comparison, threshold, priority, notification_list_id"
	w.add("template_alarm", columns, template, name, w.ids[attribute], ">", threshold, 2, notificationList)
}

func (w *demoWriter) addScript(template int, name, code string, sharedScript, externalSystem *int) {
	const columns = "template_id, name, runs_on, code, shared_script_id, external_system_id"
	w.add("template_script", columns, template, name, "every second", code, sharedScript, externalSystem)
}
