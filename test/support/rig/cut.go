package rig

// CutConnections drops every connection of the operators. A request that a Fault's Delay holds back still lands.
func (p *Proxy) CutConnections() { p.server.CloseClientConnections() }
