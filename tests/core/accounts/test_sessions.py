def test_reactivated_user_must_sign_in_again(admin, analyst):
    url = f"/users/{analyst.user.pk}/"
    admin.post(url, {"role": "analyst"})
    admin.post(url, {"role": "analyst", "is_active": "on"})
    analyst.user.refresh_from_db()
    assert analyst.user.is_active
    assert (analyst.get("/jobs/").status_code, admin.get("/jobs/").status_code) == (302, 200)
