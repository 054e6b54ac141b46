package plant

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// deviceKind is what the instances of one template have in common.
type deviceKind struct {
	// prefix begins an instance's name, as in P-101.
	prefix   string
	template string
	// measured is the attribute that is bound to a connection.
	measured string
	// setting is the attribute that an instance may override.
	setting string
}

var (
	pumpKind     = deviceKind{prefix: "P", template: "Pump", measured: "Flow", setting: "MinFlow"}
	valveKind    = deviceKind{prefix: "V", template: "Valve", measured: "Position", setting: "Setpoint"}
	levelKind    = deviceKind{prefix: "LT", template: "Level sensor", measured: "Level", setting: "Span"}
	boosterKind  = deviceKind{prefix: "B", template: "Booster set", measured: "Pressure", setting: "Target"}
	analyserKind = deviceKind{prefix: "AT", template: "Chlorine analyser", measured: "Residual", setting: "LowLimit"}
)

// placement has the ids of an instance's site and area, and of the connection that it is read through.
type placement struct{ site, area, connection int }

func (w *demoWriter) addSites() {
	w.addSite(1, stagingOrProduction(w, "Test bench", "North works"), "Treatment works")
	w.addSite(2, "Riverside pumping", "Raw water intake")
	reservoirOutlet := w.addSite(3, "Hilltop reservoir", "Service reservoir")
	if w.staging {
		at := reservoirOutlet
		at.connection = w.addConnection(at.site, "analyser", modbusTCP, "analyser")
		w.addInstance(at, analyserKind, 301, "0.2")
	}
}

// addSite adds a site with its connections, areas and instances, and returns its outlet.
func (w *demoWriter) addSite(siteNumber int, name, description string) placement {
	site := w.add("site", "name, description", name, description)
	inlet := placement{site: site}
	outlet := placement{site: site}

	inlet.connection = w.addConnection(site, "plc-1", opcUA, fmt.Sprint("plc", siteNumber))
	outlet.connection = inlet.connection
	if siteNumber == 1 {
		outlet.connection = w.addConnection(site, stagingOrProduction(w, "plc-sim", "plc-2"), opcUA, "plc4")
	}

	process := w.add("area", "site_id, name", site, "Process")
	inlet.area = w.add("area", "site_id, parent_id, name", site, process, "Inlet")
	outlet.area = w.add("area", "site_id, parent_id, name", site, process, "Outlet")

	w.addDevices(siteNumber, inlet, outlet)
	return outlet
}

// addDevices adds a site's instances. A few differ between the two databases, for a plan to show.
func (w *demoWriter) addDevices(siteNumber int, inlet, outlet placement) {
	for n := 1; n <= stagingOrProduction(w, 26, 24); n++ {
		number := 100*siteNumber + n
		minFlow := "12"
		if w.staging && n%10 == 0 {
			minFlow = "14"
		}
		setpoint := ""
		if !w.staging && number == 107 {
			setpoint = "80"
		}
		w.addInstance(inlet, pumpKind, number, minFlow)
		w.addInstance(outlet, valveKind, number, setpoint)
		w.addInstance(inlet, levelKind, number, "6")
		if n <= 12 {
			w.addInstance(outlet, boosterKind, number, "3.5")
		}
	}
}

type protocol struct {
	name string
	// endpointFormat takes a host and a domain.
	endpointFormat string
}

var (
	opcUA     = protocol{name: "OPC UA", endpointFormat: "opc.tcp://%s.%s.example:4840"}
	modbusTCP = protocol{name: "Modbus TCP", endpointFormat: "tcp://%s.%s.example:502"}
)

func (w *demoWriter) addConnection(site int, name string, over protocol, host string) int {
	endpoint := fmt.Sprintf(over.endpointFormat, host, stagingOrProduction(w, "test", "water"))
	const columns = "site_id, name, protocol, endpoint, username, password"
	return w.add("connection", columns, site, name, over.name, endpoint, "scada", rand.Text())
}

// addInstance binds the device's fault and what it measures. It overrides the
// kind's setting unless settingValue is empty.
func (w *demoWriter) addInstance(at placement, kind deviceKind, number int, settingValue string) {
	name := fmt.Sprintf("%s-%d", kind.prefix, number)
	id := w.add("instance", "site_id, name, template_id, area_id", at.site, name, w.ids[kind.template], at.area)
	for _, attribute := range []string{"Field device.Fault", kind.template + "." + kind.measured} {
		_, signal, _ := strings.Cut(attribute, ".")
		address := "ns=2;s=" + name + "." + signal
		const columns = "instance_id, attribute_id, connection_id, address"
		w.add("binding", columns, id, w.ids[attribute], at.connection, address)
	}
	if settingValue != "" {
		setting := w.ids[kind.template+"."+kind.setting]
		w.add("attribute_override", "instance_id, attribute_id, value", id, setting, settingValue)
	}
}
