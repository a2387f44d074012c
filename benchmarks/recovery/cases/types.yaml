# A value of the wrong JSON type.
- request: 'Find flights from OSL to CDG on 2027-04-12 for 3 people.'
  tool: search_flights
  sent: '{"origin": "OSL", "destination": "CDG", "date": "2027-04-12", "passengers": "3"}'
  right: {"origin": "OSL", "destination": "CDG", "date": "2027-04-12", "passengers": 3}

- request: 'Flights from JFK to LAX on 2027-06-01 for two adults, please.'
  tool: search_flights
  sent: '{"origin": "JFK", "destination": "LAX", "date": "2027-06-01", "passengers": "two adults"}'
  right: {"origin": "JFK", "destination": "LAX", "date": "2027-06-01", "passengers": 2}

- request: 'I need a flight from MAD to LIS on 2027-02-18.'
  tool: search_flights
  sent: '{"origin": "MAD", "destination": "LIS", "date": "2027-02-18", "cabin": null}'
  right: {"origin": "MAD", "destination": "LIS", "date": "2027-02-18"}

- request: 'Look for flights from SIN to NRT on 9 March 2027.'
  tool: search_flights
  sent: '{"origin": "SIN", "destination": "NRT", "date": 20270309}'
  right: {"origin": "SIN", "destination": "NRT", "date": "2027-03-09"}

- request: 'Search ZRH to VIE on 2027-05-20.'
  tool: search_flights
  sent: '{"origin": {"code": "ZRH"}, "destination": {"code": "VIE"}, "date": "2027-05-20"}'
  right: {"origin": "ZRH", "destination": "VIE", "date": "2027-05-20"}

- request: 'Book a room in Porto for four, 2027-05-02 to 2027-05-06.'
  tool: book_hotel
  sent: '{"city": "Porto", "check_in": "2027-05-02", "check_out": "2027-05-06", "guests": "four"}'
  right: {"city": "Porto", "check_in": "2027-05-02", "check_out": "2027-05-06", "guests": 4}

- request: 'Hotel in Kyoto for 2 with breakfast, 2027-04-01 to 2027-04-04.'
  tool: book_hotel
  sent: '{"city": "Kyoto", "check_in": "2027-04-01", "check_out": "2027-04-04", "guests": 2, "breakfast": "yes"}'
  right: {"city": "Kyoto", "check_in": "2027-04-01", "check_out": "2027-04-04", "guests": 2, "breakfast": true}

- request: 'Book Ghent for me alone, breakfast included, 2027-07-10 to 2027-07-11.'
  tool: book_hotel
  sent: '{"city": "Ghent", "check_in": "2027-07-10", "check_out": "2027-07-11", "guests": 1, "breakfast": "included"}'
  right: {"city": "Ghent", "check_in": "2027-07-10", "check_out": "2027-07-11", "guests": 1, "breakfast": true}

- request: 'A room in Riga for Ana and Tom, 2027-08-03 to 2027-08-05.'
  tool: book_hotel
  sent: '{"city": "Riga", "check_in": "2027-08-03", "check_out": "2027-08-05", "guests": ["Ana", "Tom"]}'
  right: {"city": "Riga", "check_in": "2027-08-03", "check_out": "2027-08-05", "guests": 2}

- request: 'Add Standup on 2027-02-01 at 09:00 UTC for 15 minutes.'
  tool: create_event
  sent: '{"title": "Standup", "start": "2027-02-01T09:00:00Z", "minutes": "15 minutes"}'
  right: {"title": "Standup", "start": "2027-02-01T09:00:00Z", "minutes": 15}

- request: 'Add Review on 2027-02-03 at 14:00 UTC for 30 minutes with kim@example.com.'
  tool: create_event
  sent: '{"title": "Review", "start": "2027-02-03T14:00:00Z", "minutes": 30, "attendees": "kim@example.com"}'
  right: {"title": "Review", "start": "2027-02-03T14:00:00Z", "minutes": 30, "attendees": ["kim@example.com"]}

- request: 'Add Retro on 2027-02-05 at 16:00 UTC, 45 minutes, with al@example.com and bo@example.com.'
  tool: create_event
  sent: '{"title": "Retro", "start": "2027-02-05T16:00:00Z", "minutes": 45, "attendees": "al@example.com, bo@example.com"}'
  right: {"title": "Retro", "start": "2027-02-05T16:00:00Z", "minutes": 45, "attendees": ["al@example.com", "bo@example.com"]}

- request: 'Block an hour and a half for Workshop on 2027-03-02 at 10:00 UTC.'
  tool: create_event
  sent: '{"title": "Workshop", "start": "2027-03-02T10:00:00Z", "minutes": 1.5}'
  right: {"title": "Workshop", "start": "2027-03-02T10:00:00Z", "minutes": 90}

- request: 'Wake me at 06:30 on Mondays and Fridays.'
  tool: set_alarm
  sent: '{"time": "06:30", "days": "[\"mon\", \"fri\"]"}'
  right: {"time": "06:30", "days": ["mon", "fri"]}

- request: 'Set an alarm for 7 in the morning.'
  tool: set_alarm
  sent: '{"time": 7}'
  right: {"time": "07:00"}

- request: 'Alarm at 08:15 every Saturday.'
  tool: set_alarm
  sent: '{"time": "08:15", "days": "sat"}'
  right: {"time": "08:15", "days": ["sat"]}

- request: 'Start a 10 minute timer.'
  tool: start_timer
  sent: '{"duration": 600}'
  right: {"duration": "PT10M"}

- request: 'Set the kitchen to 19.5 degrees.'
  tool: set_thermostat
  sent: '{"room": "kitchen", "celsius": "19.5"}'
  right: {"room": "kitchen", "celsius": 19.5}

- request: 'Make the office 21 degrees.'
  tool: set_thermostat
  sent: '{"room": "office", "celsius": "21°C"}'
  right: {"room": "office", "celsius": 21}

- request: 'Turn off the bedroom light.'
  tool: set_light
  sent: '{"room": "bedroom", "on": "false"}'
  right: {"room": "bedroom", "on": false}

- request: 'Switch the kitchen light off.'
  tool: set_light
  sent: '{"room": "kitchen", "on": "off"}'
  right: {"room": "kitchen", "on": false}

- request: 'Turn on the office light.'
  tool: set_light
  sent: '{"room": "office", "on": 1}'
  right: {"room": "office", "on": true}

- request: 'Kitchen light on at 40%.'
  tool: set_light
  sent: '{"room": "kitchen", "on": true, "brightness": "40%"}'
  right: {"room": "kitchen", "on": true, "brightness": 40}

- request: 'Put the bedroom light on at half brightness.'
  tool: set_light
  sent: '{"room": "bedroom", "on": true, "brightness": 0.5}'
  right: {"room": "bedroom", "on": true, "brightness": 50}

- request: 'Find tickets that mention 404.'
  tool: find_tickets
  sent: '{"query": 404}'
  right: {"query": "404"}

- request: 'Find tickets about login.'
  tool: find_tickets
  sent: '{"query": "login", "status": null, "limit": null}'
  right: {"query": "login"}

- request: 'Show open tickets about billing.'
  tool: find_tickets
  sent: '{"query": "billing", "status": ["open"]}'
  right: {"query": "billing", "status": "open"}

- request: 'Make TCK-2210 most urgent.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-2210", "priority": "urgent"}'
  right: {"ticket_id": "TCK-2210", "priority": 1}

- request: 'Label TCK-3004 with bug and ui.'
  tool: update_ticket
  sent: '{"ticket_id": "TCK-3004", "labels": "bug,ui"}'
  right: {"ticket_id": "TCK-3004", "labels": ["bug", "ui"]}

- request: 'Invoice Acme in EUR for 2 desks.'
  tool: create_invoice
  sent: '{"customer": "Acme", "currency": "EUR", "lines": {"item": "desk", "quantity": 2}}'
  right: {"customer": "Acme", "currency": "EUR", "lines": [{"item": "desk", "quantity": 2}]}

- request: 'Invoice Globex in USD for 1 lamp and 6 chairs.'
  tool: create_invoice
  sent: '{"customer": "Globex", "currency": "USD", "lines": [{"item": "lamp", "quantity": 1}, {"item": "chair", "quantity": "6"}]}'
  right: {"customer": "Globex", "currency": "USD", "lines": [{"item": "lamp", "quantity": 1}, {"item": "chair", "quantity": 6}]}

- request: 'Send 12.50 to the wallet of jo@example.com.'
  tool: send_payment
  sent: '{"amount_cents": 12.5, "to": {"kind": "wallet", "email": "jo@example.com"}}'
  right: {"amount_cents": 1250, "to": {"kind": "wallet", "email": "jo@example.com"}}

- request: 'Pay 900 cents to the wallet of li@example.com.'
  tool: send_payment
  sent: '{"amount_cents": 900, "to": "li@example.com"}'
  right: {"amount_cents": 900, "to": {"kind": "wallet", "email": "li@example.com"}}

- request: 'Show lines 10 to 25 of src/app.py.'
  tool: read_lines
  sent: '{"path": "src/app.py", "first": "10", "last": "25"}'
  right: {"path": "src/app.py", "first": 10, "last": 25}

- request: 'Fetch https://example.com/news and wait up to 30 seconds.'
  tool: fetch_page
  sent: '{"url": "https://example.com/news", "timeout_seconds": "30s"}'
  right: {"url": "https://example.com/news", "timeout_seconds": 30}

- request: 'Tell the ops channel: Deploy done'
  tool: send_message
  sent: '{"channel": "ops", "user": null, "text": "Deploy done"}'
  right: {"channel": "ops", "text": "Deploy done"}
