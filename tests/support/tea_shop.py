"""A small shop that is harvested on four days. On the last, its prices get another class and a link breaks."""

from html import escape

from tests.support.rounds import DAY
from tests.support.samples import PDF, png

TEMPLATE = """
    <page name="list" url="/$"><follow page="item" css="li a"/></page>
    <page name="item"><record name="goods" key="sku">
      <field name="name" css="h1"/><field name="sku" css=".sku"/><field name="price" css=".price" type="decimal"/>
      <field name="weight" css=".weight" type="int"/><field name="image" css="img.photo" type="file"/>
      <field name="manual" css="a.manual" type="file"/><field name="maker" css=".maker"/>
    </record></page>"""
KETTLE_PRICES = ("14.00", "12.50", "9.90", "9.90")


class TeaShop:
    """The item `odd` has markup in its text, and its page refers in many ways to the site `outside`."""

    def __init__(self, rounds, site, outside):
        self.rounds, self.site, self.outside = rounds, site, outside
        self.odd_name = f"梅\"'></td><script>document.title='ran'</script><img src={outside.url('/name')}>"
        self.names = {"kettle": "Iron kettle", "pot": "南部鉄器の急須", "odd": self.odd_name}
        self.names |= {f"cup{n}": f"Cup {n}" for n in range(4)}
        rounds.template(TEMPLATE)

    def harvest(self, day):
        names = self.names | ({"tray": "=Tray"} if day >= 2 else {})
        links = [*names, *["gone"] * (day == 3)]
        self.site["/"] = "<ul>" + "".join(f'<li><a href="/{sku}">{sku}</a></li>' for sku in links) + "</ul>"
        for number, (sku, name) in enumerate(names.items()):
            price = KETTLE_PRICES[day] if sku == "kettle" else f"{number * 20}.00"
            weight = "heavy" if (sku, day) == ("pot", 3) else 100 + number
            self.site[f"/{sku}"] = (
                f'<title>{escape(name)}</title><h1>{escape(name)}</h1><img class="photo" src="/{sku}.png">'
                f'<p class="sku">{sku}</p><p>Price <b class="{"amount" if day == 3 else "price"}">{price}</b></p>'
                f'<p class="weight">{weight}</p>{self._extra(sku)}'
            )
            self.site[f"/{sku}.png"] = png(number, 4, 4)
        self.site["/manual.pdf"] = PDF
        self.rounds.crawl(DAY, status=int(day == 3))

    def _extra(self, sku):
        if sku == "kettle":
            return '<a class="manual" href="/manual.pdf">manual</a><p class="maker">Morioka</p>'
        url = self.outside.url("/")
        return (sku == "odd") * (
            f'<script>document.title="ran";fetch("{url}")</script><script src="{url}"></script><iframe src="{url}">'
            f'</iframe><link rel="stylesheet" href="{url}"><link rel="prefetch" href="{url}"><img src="{url}a.png" '
            f'onerror="document.title=\'ran\'"><style>@import "{url}";p{{background:url({url})}}</style>'
            f'<video src="{url}" poster="{url}"></video><object data="{url}"></object><a id="away" href="{url}">a</a>'
        )
