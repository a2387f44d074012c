# Ranges, formats, enums and unclean text.
- request: 'Flights from BER to FCO on 15 March 2027.'
  tool: search_flights
  sent: '{"origin": "BER", "destination": "FCO", "date": "2027/03/15"}'
  right: {"origin": "BER", "destination": "FCO", "date": "2027-03-15"}

- request: 'Flights from DUB to BOS on 4 May 2027.'
  tool: search_flights
  sent: '{"origin": "DUB", "destination": "BOS", "date": "04/05/2027"}'
  right: {"origin": "DUB", "destination": "BOS", "date": "2027-05-04"}

- request: 'Find a flight from Helsinki (HEL) to ARN on 2027-09-09.'
  tool: search_flights
  sent: '{"origin": "Helsinki", "destination": "ARN", "date": "2027-09-09"}'
  right: {"origin": "HEL", "destination": "ARN", "date": "2027-09-09"}

- request: 'any flights from sfo to sea on 2027-01-22?'
  tool: search_flights
  sent: '{"origin": "sfo", "destination": "sea", "date": "2027-01-22"}'
  right: {"origin": "SFO", "destination": "SEA", "date": "2027-01-22"}

- request: 'Premium economy from LHR to DXB on 2027-11-02.'
  tool: search_flights
  sent: '{"origin": "LHR", "destination": "DXB", "date": "2027-11-02", "cabin": "Premium Economy"}'
  right: {"origin": "LHR", "destination": "DXB", "date": "2027-11-02", "cabin": "premium_economy"}

- request: 'Coach seats from ORD to DEN on 2027-10-14.'
  tool: search_flights
  sent: '{"origin": "ORD", "destination": "DEN", "date": "2027-10-14", "cabin": "coach"}'
  right: {"origin": "ORD", "destination": "DEN", "date": "2027-10-14", "cabin": "economy"}

- request: 'Just me, from CPH to OSL on 2027-03-30.'
  tool: search_flights
  sent: '{"origin": "CPH", "destination": "OSL", "date": "2027-03-30", "passengers": 0}'
  right: {"origin": "CPH", "destination": "OSL", "date": "2027-03-30", "passengers": 1}

- request: 'Book Lyon for 2 from June 3 to June 7, 2027.'
  tool: book_hotel
  sent: '{"city": "Lyon", "check_in": "June 3, 2027", "check_out": "June 7, 2027", "guests": 2}'
  right: {"city": "Lyon", "check_in": "2027-06-03", "check_out": "2027-06-07", "guests": 2}

- request: 'Book Bern for 1 from 2027-02-25 to the last day of that month.'
  tool: book_hotel
  sent: '{"city": "Bern", "check_in": "2027-02-25", "check_out": "2027-02-30", "guests": 1}'
  right: {"city": "Bern", "check_in": "2027-02-25", "check_out": "2027-02-28", "guests": 1}

- request: 'Book 北京 for 2, 2027-09-01 to 2027-09-03.'
  tool: book_hotel
  sent: '{"city": "北京\n", "check_in": "2027-09-01", "check_out": "2027-09-03", "guests": 2}'
  right: {"city": "北京", "check_in": "2027-09-01", "check_out": "2027-09-03", "guests": 2}

- request: 'Book Graz for 3, 2027-10-01 to 2027-10-02.'
  tool: book_hotel
  sent: '{"city": "Graz", "check_in": "2027-10-01T00:00:00", "check_out": "2027-10-02T00:00:00", "guests": 3}'
  right: {"city": "Graz", "check_in": "2027-10-01", "check_out": "2027-10-02", "guests": 3}

- request: 'Book Turin for 2, 2027-12-10 to 2027-12-12.'
  tool: book_hotel
  sent: '{"city": "", "check_in": "2027-12-10", "check_out": "2027-12-12", "guests": 2}'
  right: {"city": "Turin", "check_in": "2027-12-10", "check_out": "2027-12-12", "guests": 2}

- request: 'Add Demo on 2027-04-08 at 15:00 UTC for 20 minutes.'
  tool: create_event
  sent: '{"title": "Demo", "start": "2027-04-08T15:00:00", "minutes": 20}'
  right: {"title": "Demo", "start": "2027-04-08T15:00:00Z", "minutes": 20}

- request: 'Add Lunch on 2027-04-09 at 12:30 UTC for 60 minutes.'
  tool: create_event
  sent: '{"title": "Lunch", "start": "2027-04-09 12:30", "minutes": 60}'
  right: {"title": "Lunch", "start": "2027-04-09T12:30:00Z", "minutes": 60}

- request: 'Add Training on 2027-05-11 at 08:00 UTC for one hour.'
  tool: create_event
  sent: '{"title": "Training", "start": "2027-05-11T08:00:00Z", "minutes": 3600}'
  right: {"title": "Training", "start": "2027-05-11T08:00:00Z", "minutes": 60}

- request: 'On 2027-06-15 at 11:00 UTC, 30 minutes to go over the budget with finance and sales.'
  tool: create_event
  sent: '{"title": "Budget meeting to go over the numbers with finance and sales", "start": "2027-06-15T11:00:00Z", "minutes": 30}'
  right: {"title": "Budget meeting", "start": "2027-06-15T11:00:00Z", "minutes": 30}
  holds: {"title": "budget"}

- request: 'Add Sync on 2027-06-16 at 09:00 UTC, 25 minutes, with eva@example.com.'
  tool: create_event
  sent: '{"title": "Sync", "start": "2027-06-16T09:00:00Z", "minutes": 25, "attendees": ["eva(at)example.com"]}'
  right: {"title": "Sync", "start": "2027-06-16T09:00:00Z", "minutes": 25, "attendees": ["eva@example.com"]}

- request: 'Set an alarm for 9:45 pm.'
  tool: set_alarm
  sent: '{"time": "9:45 PM"}'
  right: {"time": "21:45"}

- request: 'Wake me at 6:05 in the morning.'
  tool: set_alarm
  sent: '{"time": "6:05"}'
  right: {"time": "06:05"}

- request: 'Alarm at 07:00 on Tuesdays and Thursdays.'
  tool: set_alarm
  sent: '{"time": "07:00", "days": ["Tuesday", "Thursday"]}'
  right: {"time": "07:00", "days": ["tue", "thu"]}

- request: 'Alarm at 09:30 on Wednesdays and Sundays.'
  tool: set_alarm
  sent: '{"time": "09:30", "days": ["wed", "sun", "wed"]}'
  right: {"time": "09:30", "days": ["wed", "sun"]}

- request: 'Time 25 minutes for me.'
  tool: start_timer
  sent: '{"duration": "25 minutes"}'
  right: {"duration": "PT25M"}

- request: 'Count down two hours.'
  tool: start_timer
  sent: '{"duration": "P2H"}'
  right: {"duration": "PT2H"}

- request: 'Set the living room to 22 degrees.'
  tool: set_thermostat
  sent: '{"room": "living room", "celsius": 22}'
  right: {"room": "living_room", "celsius": 22}

- request: 'Set the bedroom to 68 Fahrenheit, which is 20 Celsius.'
  tool: set_thermostat
  sent: '{"room": "bedroom", "celsius": 68}'
  right: {"room": "bedroom", "celsius": 20}

- request: 'Turn the office heating as high as it goes.'
  tool: set_thermostat
  sent: '{"room": "office", "celsius": 100}'
  right: {"room": "office", "celsius": 30}

- request: 'Pon la cocina a 18 grados.'
  tool: set_thermostat
  sent: '{"room": "cocina", "celsius": 18}'
  right: {"room": "kitchen", "celsius": 18}

- request: 'Bedroom light on at full brightness.'
  tool: set_light
  sent: '{"room": "bedroom", "on": true, "brightness": 255}'
  right: {"room": "bedroom", "on": true, "brightness": 100}

- request: 'Turn the office light on in pure red.'
  tool: set_light
  sent: '{"room": "office", "on": true, "color": "red"}'
  right: {"room": "office", "on": true, "color": "#ff0000"}

- request: 'Kitchen light on, colour 00ff7f.'
  tool: set_light
  sent: '{"room": "kitchen", "on": true, "color": "00ff7f"}'
  right: {"room": "kitchen", "on": true, "color": "#00ff7f"}

- request: 'Turn on the lounge light.'
  tool: set_light
  sent: '{"room": "lounge", "on": true}'
  right: {"room": "living_room", "on": true}

- request: 'List as many tickets about crash as you can.'
  tool: find_tickets
  sent: '{"query": "crash", "limit": 1000}'
  right: {"query": "crash", "limit": 50}

- request: 'Find tickets about export.'
  tool: find_tickets
  sent: '{"query": "ex\u200bport"}'
  right: {"query": "export"}

- request: 'Find tickets about search, whatever their status.'
  tool: find_tickets
  sent: '{"query": "search", "status": "all"}'
  right: {"query": "search"}

- request: 'TCK-1180 is done, close it.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-1180", "status": "done"}'
  right: {"ticket_id": "TCK-1180", "status": "closed"}

- request: 'Mark TCK-4471 as in progress.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-4471", "status": "in_progres"}'
  right: {"ticket_id": "TCK-4471", "status": "in_progress"}

- request: 'Give TCK-5092 the most urgent priority.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-5092", "priority": 0}'
  right: {"ticket_id": "TCK-5092", "priority": 1}

- request: 'Invoice Initech in pounds for 3 cables.'
  tool: create_invoice
  sent: '{"customer": "Initech", "currency": "£", "lines": [{"item": "cable", "quantity": 3}]}'
  right: {"customer": "Initech", "currency": "GBP", "lines": [{"item": "cable", "quantity": 3}]}

- request: 'Invoice Umbra in usd for 5 pens.'
  tool: create_invoice
  sent: '{"customer": "Umbra", "currency": "usd", "lines": [{"item": "pen", "quantity": 5}]}'
  right: {"customer": "Umbra", "currency": "USD", "lines": [{"item": "pen", "quantity": 5}]}

- request: 'Pay 5000 cents to the bank account NL91 ABNA 0417 1643 00.'
  tool: send_payment
  sent: '{"amount_cents": 5000, "to": {"kind": "bank", "iban": "NL91 ABNA 0417 1643 00"}}'
  right: {"amount_cents": 5000, "to": {"kind": "bank", "iban": "NL91ABNA0417164300"}}

- request: 'Pay 750 cents to the wallet of max@example.com.'
  tool: send_payment
  sent: '{"amount_cents": -750, "to": {"kind": "wallet", "email": "max@example.com"}}'
  right: {"amount_cents": 750, "to": {"kind": "wallet", "email": "max@example.com"}}

- request: 'Show the top of README.md, down to line 20.'
  tool: read_lines
  sent: '{"path": "README.md", "first": 0, "last": 20}'
  right: {"path": "README.md", "first": 1, "last": 20}

- request: 'Fetch example.org/pricing over https.'
  tool: fetch_page
  sent: '{"url": "example.org/pricing"}'
  right: {"url": "https://example.org/pricing"}

- request: 'Get https://example.com/docs as Markdown.'
  tool: fetch_page
  sent: '{"url": "https://example.com/docs", "format": "md"}'
  right: {"url": "https://example.com/docs", "format": "markdown"}

- request: 'Fetch https://example.net/status with a 5 second timeout.'
  tool: fetch_page
  sent: '{"url": "https://example.net/status", "timeout_seconds": 5000}'
  right: {"url": "https://example.net/status", "timeout_seconds": 5}

- request: 'Post to #releases: Version 2 is out'
  tool: send_message
  sent: '{"channel": "#releases", "text": "Version 2 is out"}'
  right: {"channel": "releases", "text": "Version 2 is out"}
