"""The desktop app. Widgets only draw and ask; all that computes runs in the processes of `services`."""
