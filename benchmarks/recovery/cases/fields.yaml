# Wrong, missing, extra or repeated names of fields and tools.
- request: 'Flights from YYZ to YVR on 2027-07-07.'
  tool: search_flights
  sent: '{"from": "YYZ", "to": "YVR", "date": "2027-07-07"}'
  right: {"date": "2027-07-07", "origin": "YYZ", "destination": "YVR"}

- request: 'Flights from PRG to WAW on 2027-08-19.'
  tool: search_flights
  sent: '{"origin": "PRG", "destination": "WAW"}'
  right: {"origin": "PRG", "destination": "WAW", "date": "2027-08-19"}

- request: 'Flights from ATH to IST on 2027-06-23.'
  tool: search_flights
  sent: '{"origin": "ATH", "destination": "IST", "departure_date": "2027-06-23"}'
  right: {"origin": "ATH", "destination": "IST", "date": "2027-06-23"}

- request: 'Flights from GVA to NCE on 2027-05-05.'
  tool: search_flight
  sent: '{"origin": "GVA", "destination": "NCE", "date": "2027-05-05"}'
  right_tool: search_flights
  right: {"origin": "GVA", "destination": "NCE", "date": "2027-05-05"}

- request: 'Book Split for 2, 2027-07-01 to 2027-07-08.'
  tool: book_hotel
  sent: '{"city": "Split", "checkIn": "2027-07-01", "checkOut": "2027-07-08", "guests": 2}'
  right: {"city": "Split", "guests": 2, "check_in": "2027-07-01", "check_out": "2027-07-08"}

- request: 'Book Malmö for 5 guests, 2027-03-12 to 2027-03-14.'
  tool: book_hotel
  sent: '{"city": "Malmö", "check_in": "2027-03-12", "check_out": "2027-03-14"}'
  right: {"city": "Malmö", "check_in": "2027-03-12", "check_out": "2027-03-14", "guests": 5}

- request: 'Book Cork for 2, 2027-04-20 to 2027-04-22.'
  tool: book_hotel
  sent: '{"city": "Cork", "country": "Ireland", "check_in": "2027-04-20", "check_out": "2027-04-22", "guests": 2}'
  right: {"city": "Cork", "check_in": "2027-04-20", "check_out": "2027-04-22", "guests": 2}

- request: 'Add Interview on 2027-03-18 at 13:00 UTC for 50 minutes.'
  tool: create_event
  sent: '{"name": "Interview", "start": "2027-03-18T13:00:00Z", "minutes": 50}'
  right: {"start": "2027-03-18T13:00:00Z", "minutes": 50, "title": "Interview"}

- request: 'Add Planning on 2027-03-19 from 10:00 to 11:00 UTC.'
  tool: create_event
  sent: '{"title": "Planning", "start": "2027-03-19T10:00:00Z", "end": "2027-03-19T11:00:00Z"}'
  right: {"title": "Planning", "start": "2027-03-19T10:00:00Z", "minutes": 60}

- request: 'Alarm at 05:45 on Mondays.'
  tool: set_alarm
  sent: '{"time": "05:45", "repeat": ["mon"]}'
  right: {"time": "05:45", "days": ["mon"]}

- request: 'Set a timer for 3 minutes.'
  tool: set_timer
  sent: '{"duration": "PT3M"}'
  right_tool: start_timer
  right: {"duration": "PT3M"}

- request: 'Start a 45 second timer.'
  tool: start_timer
  sent: '{"arguments": {"duration": "PT45S"}}'
  right: {"duration": "PT45S"}

- request: 'Set the bedroom to 17 degrees.'
  tool: set_thermostat
  sent: '{"room": "bedroom", "temperature": 17}'
  right: {"room": "bedroom", "celsius": 17}

- request: 'Set the kitchen to 23 degrees.'
  tool: set_thermostat
  sent: '{"room": "kitchen", "celsius": 23, "force": true}'
  right: {"room": "kitchen", "celsius": 23}

- request: 'Set the office to 24 degrees.'
  tool: set_thermostat
  sent: '{"room": "office", "celsius": 18, "celsius": 24}'
  right: {"room": "office", "celsius": 24}

- request: 'Turn the living room light on at 70%.'
  tool: set_light
  sent: '{"room": "living_room", "brightness": 70}'
  right: {"room": "living_room", "brightness": 70, "on": true}

- request: 'Office light on, colour #336699.'
  tool: set_light
  sent: '{"room": "office", "on": true, "colour": "#336699"}'
  right: {"room": "office", "on": true, "color": "#336699"}

- request: 'Turn off the living room light.'
  tool: home.set_light
  sent: '{"room": "living_room", "on": false}'
  right_tool: set_light
  right: {"room": "living_room", "on": false}

- request: 'Find 5 tickets about upload.'
  tool: find_tickets
  sent: '{"query": "upload", "max_results": 5}'
  right: {"query": "upload", "limit": 5}

- request: 'Find tickets about refunds.'
  tool: find_tickets
  sent: '{"query": "refunds", "tenant_id": "main"}'
  right: {"query": "refunds"}

- request: 'Search for tickets about timeout.'
  tool: search_issues
  sent: '{"query": "timeout"}'
  right_tool: find_tickets
  right: {"query": "timeout"}

- request: 'Close TCK-7718.'
  tool: update_ticket
  sent: '{"id": "TCK-7718", "status": "closed"}'
  right: {"status": "closed", "ticket_id": "TCK-7718"}

- request: 'Set TCK-6120 to priority 2.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-6120", "changes": {"priority": 2}}'
  right: {"ticket_id": "TCK-6120", "priority": 2}

- request: 'Reopen TCK-8003.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-8003", "status": "open", "status": "closed"}'
  right: {"ticket_id": "TCK-8003", "status": "open"}

- request: 'Invoice Hooli in EUR for 4 monitors.'
  tool: create_invoice
  sent: '{"customer": "Hooli", "currency": "EUR", "lines": [{"item": "monitor", "qty": 4}]}'
  right: {"customer": "Hooli", "currency": "EUR", "lines": [{"item": "monitor", "quantity": 4}]}

- request: 'Invoice Vandelay in USD for 8 boxes.'
  tool: create_invoice
  sent: '{"customer": "Vandelay", "currency": "USD", "item": "box", "quantity": 8}'
  right: {"customer": "Vandelay", "currency": "USD", "lines": [{"item": "box", "quantity": 8}]}

- request: 'Pay 300 cents to the wallet of sam@example.com.'
  tool: send_payment
  sent: '{"amount_cents": 300, "to": {"email": "sam@example.com"}}'
  right: {"amount_cents": 300, "to": {"kind": "wallet", "email": "sam@example.com"}}

- request: 'Show lines 3 to 9 of notes.txt.'
  tool: read_lines
  sent: '{"file_path": "notes.txt", "first": 3, "last": 9}'
  right: {"first": 3, "last": 9, "path": "notes.txt"}

- request: 'Fetch https://example.com/about.'
  tool: fetch_page
  sent: '{}'
  right: {"url": "https://example.com/about"}

- request: 'Tell the design channel: Mockups are ready'
  tool: send_message
  sent: '{"channel": "design", "message": "Mockups are ready"}'
  right: {"channel": "design", "text": "Mockups are ready"}
