# More than one mistake in a call.
- request: 'Business class from AMS to JFK on 1 December 2027 for 2.'
  tool: search_flights
  sent: '{"origin": "AMS", "destination": "JFK", "date": "1 Dec 2027", "passengers": "2", "cabin": "Business"}'
  right: {"origin": "AMS", "destination": "JFK", "date": "2027-12-01", "passengers": 2, "cabin": "business"}

- request: 'Book Faro for 6 with breakfast, 2027-08-10 to 2027-08-17.'
  tool: book_hotel
  sent: '{"location": "Faro", "check_in": "2027-08-10", "check_out": "2027-08-17", "guests": "6", "breakfast": "true"}'
  right: {"check_in": "2027-08-10", "check_out": "2027-08-17", "guests": 6, "breakfast": true, "city": "Faro"}

- request: 'Add Kickoff on 2027-01-25 at 09:30 UTC for 40 minutes.'
  tool: create_event
  sent: '{"title": " Kickoff ", "start": "2027-01-25", "duration": 40}'
  right: {"title": "Kickoff", "start": "2027-01-25T09:30:00Z", "minutes": 40}

- request: 'Alarm at 6 pm on Fridays.'
  tool: set_alarm
  sent: '{"time": "6pm", "days": "Friday"}'
  right: {"time": "18:00", "days": ["fri"]}

- request: 'Living room light on at 25%.'
  tool: set_light
  sent: '{"room": "Living Room", "state": "on", "brightness": "25"}'
  right: {"room": "living_room", "brightness": 25, "on": true}

- request: 'Put TCK-1593 in progress with priority 3.'
  tool: update_ticket
  sent: '{"ticketId": "TCK-1593", "status": "In Progress", "priority": "3"}'
  right: {"status": "in_progress", "priority": 3, "ticket_id": "TCK-1593"}

- request: 'Invoice Stark in euros for 9 bolts.'
  tool: create_invoice
  sent: '{"client": "Stark", "currency": "euro", "lines": [{"item": "bolt", "quantity": "nine"}]}'
  right: {"currency": "EUR", "lines": [{"item": "bolt", "quantity": 9}], "customer": "Stark"}

- request: 'Get the HTML of https://example.org/faq, waiting as long as allowed.'
  tool: fetch_page
  sent: '{"link": "https://example.org/faq", "format": "HTML", "timeout_seconds": 999}'
  right: {"format": "html", "timeout_seconds": 60, "url": "https://example.org/faq"}

- request: 'Find 20 open tickets about email.'
  tool: find_tickets
  sent: '{"q": "email", "status": "OPEN", "limit": "20"}'
  right: {"status": "open", "limit": 20, "query": "email"}

- request: 'Set the study, my office, to 20.5 degrees.'
  tool: set_thermostat
  sent: '{"room": "study", "celsius": "20,5"}'
  right: {"room": "office", "celsius": 20.5}
