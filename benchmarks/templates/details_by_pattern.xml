<template>
  <page name="index" url="index\.html">
    <follow page="content" css="a.go"/>
  </page>
  <page name="content">
    <record name="rows">
      <field name="title"><regex><![CDATA[<h1>(.*?)</h1>]]></regex></field>
      <field name="number"><regex><![CDATA[<td class="number">(.*?)</td>]]></regex></field>
      <field name="office"><regex><![CDATA[<td class="office">(.*?)</td>]]></regex></field>
      <field name="author"><regex><![CDATA[<td class="author">(.*?)</td>]]></regex></field>
      <field name="category"><regex><![CDATA[<td class="category">(.*?)</td>]]></regex></field>
      <field name="published" type="date"><regex><![CDATA[<td class="published">(.*?)</td>]]></regex></field>
      <field name="views" type="int"><regex><![CDATA[<td class="views">(.*?)</td>]]></regex></field>
      <field name="price" type="decimal"><regex><![CDATA[<td class="price">(.*?)</td>]]></regex></field>
      <field name="phone"><regex><![CDATA[<td class="phone">(.*?)</td>]]></regex></field>
      <field name="summary"><regex><![CDATA[<p class="summary">(.*?)</p>]]></regex></field>
    </record>
  </page>
</template>
