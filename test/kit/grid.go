package kit

import "testing"

// Grid returns the path of a copy of one of the sample grid's files.
func Grid(t testing.TB, name string) string {
	t.Helper()
	return Write(t, name, Read(t, Data(t, "grid", name)))
}

// ShiftGrid renumbers the grid's lookup tables, so that a copied id would be noticed.
const ShiftGrid = `
	PRAGMA foreign_keys = OFF;
	UPDATE Company SET ID = ID + 1000;
	UPDATE Interconnection SET ID = ID + 2000;
	UPDATE Protocol SET ID = ID + 3000;
	UPDATE SignalType SET ID = ID + 4000;
	UPDATE Vendor SET ID = ID + 5000;
	UPDATE VendorDevice SET ID = ID + 6000, VendorID = VendorID + 5000;
	PRAGMA foreign_keys = ON;`

// SameGrid requires that plain joins find the device's phasors and measurements alike in both.
func SameGrid(got, want *Env) {
	got.T.Helper()
	const device = `
		SELECT d.Acronym, c.Acronym, i.Acronym, p.Acronym, v.Name, h.Acronym
		FROM Device d
		JOIN Company c ON c.ID = d.CompanyID
		JOIN Interconnection i ON i.ID = d.InterconnectionID
		JOIN Protocol p ON p.ID = d.ProtocolID
		JOIN VendorDevice v ON v.ID = d.VendorDeviceID
		JOIN Historian h ON h.ID = d.HistorianID AND h.NodeID = d.NodeID`
	const phasors = `SELECT d.Acronym, p.SourceIndex, p.Label, p.Type FROM Phasor p JOIN Device d ON d.ID = p.DeviceID`
	const measurements = `
		SELECT d.Acronym, m.PointTag, m.SignalReference, s.Acronym, h.Acronym, length(m.SignalID)
		FROM Measurement m
		JOIN Device d ON d.ID = m.DeviceID
		JOIN SignalType s ON s.ID = m.SignalTypeID
		JOIN Historian h ON h.ID = m.HistorianID`
	for query, count := range map[string]int{device: 1, phasors: 5, measurements: 14} {
		Equal(got.T, query, len(want.Rows(query)), count)
		got.Want(query, want.Rows(query)...)
	}
}
